"""Reads rigup's lock the way another tool would."""

import json


class Lock:
    def __init__(self, path):
        self.text = path.read_text()
        self.data = json.loads(self.text)
        self.environments = self.data["environments"]
        self.artifacts = self.data["artifacts"]

    def packages(self, platform=None, **variant):
        """The artifacts, by name, of the one environment that matches."""
        (environment,) = (
            each
            for each in self.environments
            if platform in (None, each["platform"]) and variant.items() <= each["variant"].items()
        )
        artifacts = (self.artifacts[key] for key in environment["packages"])
        return {artifact["name"]: artifact for artifact in artifacts}

    def versions(self, platform=None, **variant):
        packages = self.packages(platform, **variant)
        return {name: artifact["version"] for name, artifact in packages.items()}
