"""Random kills and network faults in one machine's life. After each, a rerun has to give the known result.

RIGUP_CHAOS_SEED picks another life. Where a kill lands also depends on the machine's speed.
"""

import collections
import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from devtools.oci import Layout, digest_of
from support.conda import Package
from support.debs import apt_recipe, on_configure, program
from support.entries import BIG_FILE, noise
from support.images import Image, build, layer, printed_digest
from support.registries import hang_up
from support.server import Response, cut_after, flip_byte, status
from support.trees import snapshot

pytest_plugins = ["support.debs"]
VERSIONS = ("1", "2")
REGISTRY_REQUESTS = ("*", "GET *", "HEAD *", "POST *", "PATCH *", "PUT */blobs/*", "PUT */manifests/*")


def conda_package(name, version, depends=()):
    files = {f"share/{name}/{n % 5}/{n + 10 * int(version)}": f"{name}{version}" * n for n in range(30)}
    return Package(name, version, files=files | {f"lib/{name}.so": noise(BIG_FILE, name + version)}, depends=depends)


def assert_whole(image):
    for blob in image.blobs:
        assert digest_of(image.layout.blob(blob).read_bytes()) == blob["digest"]


def remove(folder):
    if folder.exists():
        shutil.rmtree(folder)


class Install:
    recipe = "conda"

    def __init__(self, rigup):
        self.rigup = rigup
        reference = rigup.elsewhere("install")
        self.trees = {each: snapshot(reference.install(None, "-f", f"conda-{each}.yaml")) for each in VERSIONS}
        assert self.trees["1"] != self.trees["2"]

    def start_over(self):
        remove(self.rigup.prefix)

    def arguments(self):
        return "install", "--prefix", self.rigup.prefix

    def check_meanwhile(self):
        """A prefix may be incomplete until the rerun."""

    def check(self, version, _done):
        assert snapshot(self.rigup.prefix) == self.trees[version]
        self.rigup.ok("verify", "-f", f"conda-{version}.yaml", "--prefix", self.rigup.prefix)


class Build:
    def __init__(self, rigup, recipe):
        self.recipe, self.folder = recipe, rigup.root / f"{recipe}-layout"
        reference = rigup.elsewhere(recipe)
        self.images = {each: build(reference, None, "-f", f"{recipe}-{each}.yaml", folder=each) for each in VERSIONS}
        self.by_digest = {image.digest: image for image in self.images.values()}
        assert len(self.by_digest) == len(VERSIONS)

    def start_over(self):
        remove(self.folder)

    def arguments(self):
        return "image", "-o", self.folder

    def check_meanwhile(self):
        if (self.folder / "index.json").exists():
            for descriptor in Layout(self.folder).tags().values():
                assert descriptor["digest"] in self.by_digest
                assert_whole(Image(Layout(self.folder), descriptor))

    def check(self, version, done):
        assert printed_digest(done) == Image.at(self.folder).digest == self.images[version].digest
        self.check_meanwhile()


class Push:
    def __init__(self, built, registry, front):
        self.built, self.recipe, self.registry, self.front = built, built.recipe, registry, front
        self.repository = "app"
        self.repositories = 0

    def start_over(self):
        self.repositories += 1
        self.repository = f"app{self.repositories}"

    def arguments(self):
        return "image", "--push", f"{self.front.address}/{self.repository}"

    def check_meanwhile(self):
        for digest in self.registry.tags(self.repository).values():
            assert all(self.registry.has_blob(self.repository, b["digest"]) for b in self.built.by_digest[digest].blobs)

    def check(self, version, done):
        assert printed_digest(done) == self.built.images[version].digest
        assert self.registry.tags(self.repository) == {"latest": printed_digest(done)}
        self.check_meanwhile()


class Chaos:
    def __init__(self, rigup, site, front, jobs):
        self.rigup, self.site, self.front, self.jobs = rigup, site, front, jobs
        self.rng = random.Random(int(os.environ.get("RIGUP_CHAOS_SEED", "1")))
        self.seconds = collections.defaultdict(lambda: 0.02)
        self.mishaps = collections.Counter()
        self.was_hit = False

    def play(self, name):
        """One command that may meet a mishap, and its rerun."""
        job = self.rng.choice(list(self.jobs.values())) if name == "prune" else self.jobs[name]
        version = self.rng.choice(VERSIONS)
        if self.rng.random() < 0.5:
            job.start_over()
        if self.rng.random() < 0.6:
            remove(self.rigup.cache)
        options = ("--locked", "-f", f"{job.recipe}-{version}.yaml")
        if name == "prune":
            self.rigup.ok(*job.arguments(), *options)
            prune = ("cache", "prune", *self.rng.choice([(), ("--max-size", "1MB")]))
            self.disturb(name, prune, may_kill=True)
            job.start_over()
            job.check(version, self.rigup.ok(*job.arguments(), *options))
            self.rigup.ok(*prune)
        else:
            has_faults = self.rng.random() < 0.5
            for _ in range(self.rng.randint(1, 3) * has_faults):
                self.add_fault()
            command = (*job.arguments(), *options)
            done = self.disturb(name, command, may_kill=not has_faults or self.rng.random() < 0.3)
            job.check_meanwhile()
            if done.returncode == 0:
                job.check(version, done)
        job.check(version, self.rigup.ok(*job.arguments(), *options))

    def add_fault(self):
        place = self.rng.randrange(self.rng.choice([200, BIG_FILE]))
        faults = [status(503), status(404), status(429, {"Retry-After": "0"}), cut_after(place), flip_byte(place)]
        times = self.rng.choice([1, 1, 2, 3])
        self.site.on(self.rng.choice(["*", "*/app*", "*/lib*"]), self.noted(self.rng.choice(faults)), times)
        requests = self.rng.choice(REGISTRY_REQUESTS)
        if self.rng.random() < 0.5:
            self.front.on(requests, self.noted(self.rng.choice([*faults, hang_up])), times)
        else:
            self.front.instead(requests, self.noted(self.rng.choice([status(500), hang_up])), times)

    def noted(self, fault):
        """Only a fault that changes an answer counts."""

        def behaviour(request, response):
            before = response and Response(response.status, response.headers, response.body)
            after = fault(request, response)
            if after and after.cut_after is not None and after.cut_after >= len(after.body):
                return before
            self.was_hit |= after is None or after != before
            return after

        return behaviour

    def disturb(self, name, command, may_kill):
        self.was_hit = False
        with self.rigup.running(*command) as process:
            start = time.monotonic()
            if may_kill:
                time.sleep(self.rng.uniform(0, self.seconds[name]))
                process.kill()  # Not its children: the kernel's killer would not take them either.
            done = subprocess.CompletedProcess(command, None, *process.communicate())
            done.returncode = process.returncode
        # The next kill falls within about the time that this command takes, on this machine.
        if done.returncode == -signal.SIGKILL:
            assert may_kill, "it hung"
            self.seconds[name] *= 1.2
            self.mishaps[name, "kill"] += 1
        elif self.was_hit:
            assert done.returncode == 0 or (done.returncode == 1 and "error:" in done.stderr), done
            self.mishaps[name, "network"] += 1
        else:
            assert done.returncode == 0, done.stderr
            self.seconds[name] = (time.monotonic() - start) * (0.7 if may_kill else 1)
        self.site.reset()
        self.front.reset()
        return done


@pytest.fixture
def chaos(rigup, site, channel, base, readers, registry, front, apt_repo, make_dpkg_base):
    base.publish(layer({"etc/data": noise(BIG_FILE)}))
    readers.upload(base, f"{registry.address}/base:1")
    dpkg_base = make_dpkg_base()
    for version in VERSIONS:
        channel.publish(conda_package("lib", version), conda_package("app", version, [f"lib {version}"]))
        rigup.write(f"conda-{version}.yaml", f"conda: [app {version}]")
        rigup.write(f"based-{version}.yaml", f"conda: [app {version}]\nbase: {front.address}/base:1")
        rigup.write(f"debs-{version}.yaml", apt_recipe(f"app={version}", base=dpkg_base))
        script = on_configure(f"echo {version} >/etc/configured")
        apt_repo.publish(program("app", version, depends="lib", control=script), program("lib"))
    locker = rigup.elsewhere("locker")
    for recipe in sorted(rigup.project.glob("*.yaml")):
        locker.ok("lock", "-f", recipe)
    image = Build(rigup, "based")
    jobs = {"install": Install(rigup), "image": image, "debs": Build(rigup, "debs")}
    return Chaos(rigup, site, front, jobs | {"push": Push(image, registry, front)})


@pytest.mark.parametrize("mishaps", [20, pytest.param(500, marks=pytest.mark.slow)])
def test_rerun_is_right_after_any_mishap(chaos, mishaps):
    names = [*chaos.jobs, "prune"]
    for _ in range(20 * mishaps):
        if chaos.mishaps.total() == mishaps:
            break
        name = min(names, key=lambda each: chaos.mishaps[each, "kill"] + chaos.mishaps[each, "network"])
        chaos.play(name)
    print(sorted(chaos.mishaps.items()))
    assert chaos.mishaps.total() == mishaps
