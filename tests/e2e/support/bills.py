"""Reads bills of materials, once their formats' own validators have passed them."""

import json
from dataclasses import dataclass, field

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL

from devtools.paths import tool
from support.runner import output_of

FORMATS = ("spdx", "cyclonedx")
MEDIA_TYPES = {"spdx": "application/spdx+json", "cyclonedx": "application/vnd.cyclonedx+json"}
SYFT_SETTINGS = {"SYFT_CHECK_FOR_APP_UPDATE": "false", "SYFT_ENRICH": "none", "SYFT_FILE_METADATA_SELECTION": "none"}


@dataclass
class Component:
    name: str
    purl: PackageURL | None
    sha256: str | None
    license: str | None
    related: list = field(default_factory=list, repr=False)

    @property
    def related_names(self):
        return sorted({each.name for each in self.related})


class Bill:
    """What both formats say. A licence outside SPDX's list is given in the package's own words."""

    def __init__(self, text):
        self.text = text
        self.document = json.loads(text)
        self.components = self._from_spdx() if "spdxVersion" in self.document else self._from_cyclonedx()

    def find(self, kind, name):
        (found,) = (each for each in self.components if each.purl and (each.purl.type, each.purl.name) == (kind, name))
        return found

    def packages(self):
        return {(each.purl.type, each.name, each.purl.version) for each in self.components if each.purl}

    def _from_spdx(self):
        # Importing them takes a second, which only these tests should pay.
        from spdx_tools.spdx.parser.jsonlikedict.json_like_dict_parser import JsonLikeDictParser
        from spdx_tools.spdx.validation.document_validator import validate_full_spdx_document

        problems = validate_full_spdx_document(JsonLikeDictParser().parse(self.document), "SPDX-2.3")
        assert not [problem.validation_message for problem in problems]
        words = {
            each["licenseId"]: each["extractedText"] for each in self.document.get("hasExtractedLicensingInfos", [])
        }
        words["NOASSERTION"] = None
        components = {
            each["SPDXID"]: Component(
                each["name"],
                _purl(each.get("externalRefs", [{}])[0].get("referenceLocator")),
                each.get("checksums", [{}])[0].get("checksumValue"),
                words.get(each["licenseDeclared"], each["licenseDeclared"]),
            )
            for each in self.document["packages"]
        }
        for each in self.document["relationships"][1:]:
            components[each["spdxElementId"]].related.append(components[each["relatedSpdxElement"]])
        return list(components.values())

    def _from_cyclonedx(self):
        assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(self.text) is None
        listed = [self.document["metadata"]["component"], *self.document["components"]]
        components = {
            each["bom-ref"]: Component(
                each["name"],
                _purl(each.get("purl")),
                each.get("hashes", [{}])[0].get("content"),
                _cyclonedx_license(each.get("licenses", [{}])[0]),
            )
            for each in listed
        }
        assert len(components) == len(listed)
        for each in self.document["dependencies"]:
            components[each["ref"]].related = [components[other] for other in each["dependsOn"]]
        return list(components.values())


def _purl(text):
    return text and PackageURL.from_string(text)


def _cyclonedx_license(entry):
    named = entry.get("license", {})
    return entry.get("expression") or named.get("id") or named.get("name")


def bill_of(rigup, kind="spdx", *args, **options):
    return Bill(rigup.ok("sbom", "--format", kind, *args, **options).stdout)


def found_by_syft(rigup, layout):
    """The packages that syft finds in an image's package databases, as `Bill.packages` gives them."""
    catalogers = "conda-meta-cataloger,python-installed-package-cataloger,dpkg-db-cataloger,rpm-db-cataloger"
    command = [tool("syft"), "scan", f"oci-dir:{layout}", "--quiet", "--output=syft-json"]
    report = output_of(*command, f"--override-default-catalogers={catalogers}", env=rigup.environment(SYFT_SETTINGS))
    found = set()
    for each in json.loads(report)["artifacts"]:
        if each["type"] == "conda":
            found.add(("conda", each["name"], each["version"]))
        else:
            purl = PackageURL.from_string(each["purl"])
            found.add((purl.type, purl.name.replace(".", "-") if purl.type == "pypi" else purl.name, purl.version))
    return found


def texts_by_package(rigup):
    return {each["name"]: {file["path"]: file["text"] for file in each["files"]} for each in rigup.json("licenses")}
