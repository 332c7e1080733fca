"""A program that sets the robot turning, and then fails: `stuck_driver.py OPTIONS_JSON HOW`.

It says "sent", and waits for a line. With "raise" it then raises, outside any `with`. With "hang"
its main thread is by then in compiled code that no signal interrupts, as in a long forward pass.
"""

import ctypes
import json
import sys
import time

import robomem
from robomem.robot import Drive

robot = robomem.connect("ros", **json.loads(sys.argv[1]))
robot.send(Drive(0, 0.5, 600), timeout=600)
print("sent", flush=True)
if sys.argv[2] == "raise":
    input()
    print(time.time(), flush=True)
    raise ValueError("a fault in the user's program")
mutex = ctypes.create_string_buffer(64)
for _ in range(2):
    ctypes.CDLL(None).pthread_mutex_lock(mutex)
