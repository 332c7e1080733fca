"""Builds the test rig, real ROS 2 Jazzy and a rosbridge server, in the user's cache folder.

Run it with the Python that runs the tests. It needs only the standard library, so it can run
while the project's own packages are being installed. ROBOMEM_RIG moves the folder.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("rig_requirements.txt")
INTERFACES = Path(__file__).with_name("rig_interfaces")
LIBPYTHON = Path(*(sysconfig.get_config_var(name) or "" for name in ("LIBDIR", "INSTSONAME")))
_PYTHON = f"python{sysconfig.get_python_version()}"
_MANIFEST = """<package format="3">
  <name>{}</name><version>0.0.0</version><description>For robomem's tests</description>
  <maintainer email="nobody@example.org">robomem</maintainer><license>Apache-2.0</license>
  <export><build_type>ament_cmake</build_type></export>
</package>"""


def _folder():
    digest = hashlib.sha256(sys.base_prefix.encode() + _PYTHON.encode())
    for path in sorted([REQUIREMENTS, *INTERFACES.rglob("*.*")]):
        digest.update(path.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ROBOMEM_RIG") or cache / "robomem-rig") / digest.hexdigest()[:12]


RIG = _folder()
SITE = RIG / "lib" / _PYTHON / "site-packages"
BRIDGE = SITE / "rosbridge_server_rs" / "rosbridge_server_rs_jazzy"
ROS_MODULES = RIG / "modules"  # only ROS's own, so that none hides a package of the project's
BUILT = RIG / "built"


def obstacle():
    """Why the rig cannot be built here, or None."""
    if sys.platform != "linux" or sys.version_info < (3, 11):
        return "it needs Linux and Python 3.11 or newer"
    if ".so" not in LIBPYTHON.name or not LIBPYTHON.exists():
        return "it needs a Python with a shared libpython"
    missing = [tool for tool in ("cmake", "make", "c++") if not shutil.which(tool)]
    return f"it needs {' and '.join(missing)}" if missing else None


def variables():
    libraries = [RIG / "lib", *sorted(SITE.glob("ros_*.libs"))]
    return {
        "ROS_DISTRO": "jazzy",
        "AMENT_PREFIX_PATH": str(RIG),
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries)),
    }


def build():
    shutil.rmtree(RIG, ignore_errors=True)
    _run(sys.executable, "-m", "venv", RIG)
    _run(RIG / "bin/pip", "install", "--no-compile", "--no-deps", "--requirement", REQUIREMENTS)
    BRIDGE.chmod(0o755)
    (RIG / "lib/librmw_implementation.so").symlink_to("librmw_fastrtps_cpp.so")
    _repoint_cmake()
    for package in sorted(path for path in INTERFACES.iterdir() if path.is_dir()):
        _compile(package)
    ROS_MODULES.mkdir()
    for pattern in ("rclpy", "rpyutils", "rosidl_*", "ament_index_python", "*_msgs", "*_srvs"):
        for module in filter(lambda path: "-" not in path.name, SITE.glob(pattern)):
            (ROS_MODULES / module.name).symlink_to(module)
    for module in [*SITE.glob("*_interfaces"), SITE / "lark"]:
        (ROS_MODULES / module.name).symlink_to(module)
    BUILT.touch()


def _repoint_cmake():
    """The wheels name the Python of the machine that built them."""
    for path in RIG.glob("share/**/*.cmake"):
        text = path.read_text()
        mended = re.sub(r"/opt/python/[\w-]+/include/python[\d.]+", _include(), text)
        mended = re.sub(r"/opt/python/[\w-]+/lib/python[\d.]+/site-packages", str(SITE), mended)
        if mended != text:
            path.write_text(mended)


def _include():
    return sysconfig.get_config_var("INCLUDEPY")


def _compile(package):
    with tempfile.TemporaryDirectory() as scratch:
        source, out = shutil.copytree(package, Path(scratch, package.name)), Path(scratch, "out")
        shutil.copy(INTERFACES / "CMakeLists.txt", source)
        (source / "package.xml").write_text(_MANIFEST.format(package.name))
        settings = {"CMAKE_INSTALL_PREFIX": RIG, "CMAKE_PREFIX_PATH": RIG, "BUILD_TESTING": "OFF"}
        settings |= dict.fromkeys(("Python3_EXECUTABLE", "PYTHON_EXECUTABLE"), RIG / "bin/python")
        _run("cmake", "-S", source, "-B", out, *(f"-D{k}={v}" for k, v in settings.items()))
        _run("cmake", "--build", out, "--target", "install", "--parallel", "2")


def _run(*command):
    path = {"PATH": f"{RIG / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    environment = os.environ | variables() | path
    subprocess.run(command, env=environment, check=True, capture_output=True, text=True)


def main():
    if BUILT.exists():
        return 0
    if not (why := obstacle()):
        import fcntl

        RIG.parent.mkdir(parents=True, exist_ok=True)
        with RIG.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                if not BUILT.exists():
                    print(f"Building the ROS 2 test rig in {RIG} (a few minutes, 400 MB).")
                    build()
                return 0
            except subprocess.CalledProcessError as error:
                why = f"{error}\n{error.stdout[-2000:]}{error.stderr[-4000:]}"
    print(f"The ROS 2 test rig was not built, so its tests cannot run: {why}", file=sys.stderr)
    return int(os.environ.get("CI") == "true")


if __name__ == "__main__":
    sys.exit(main())
