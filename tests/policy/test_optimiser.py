import torch

from robomem.policy.optimiser import Soap


def test_soap_fits_correlated_inputs_sooner_than_adam():
    torch.manual_seed(0)
    axes = torch.linalg.qr(torch.randn(16, 16))[0]
    inputs = torch.randn(256, 16) * torch.logspace(0, -1.5, 16) @ axes
    truth, errors = torch.randn(8, 16), []
    for make in (lambda w: Soap([w], 0.05, 0), lambda w: torch.optim.Adam([w], 0.05)):
        optimiser = make(weight := torch.nn.Parameter(torch.zeros(8, 16)))
        for _ in range(600):
            optimiser.zero_grad()
            (inputs @ (weight - truth).T).square().mean().backward()
            optimiser.step()
        errors.append((weight - truth).norm().item())
    assert errors[0] < 0.2 * errors[1]
