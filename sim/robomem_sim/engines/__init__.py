"""What the back ends of other simulators share: a robot and a world on top of an `Engine`."""
