"""Grouping findings that say the same of different meshes, for people to read."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from hslview.formats.findings import Finding, Severity
from hslview.formats.support.messages import listing

_SUBJECT = "\0"  # stands for the name of what a finding is about
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


class GroupedFinding(NamedTuple):
    finding: Finding
    subject: str  # a mesh's id, an asset, or empty
    remark: str  # what it says beyond its group's text, such as its own error and time

    @property
    def line(self) -> str:
        return ": ".join(filter(None, (self.subject, self.remark)))


class FindingGroup(NamedTuple):
    """Findings of one code that begin with the same sentence, apart from the subject's name."""

    code: str
    severity: Severity
    text: str  # names the subjects
    members: list[GroupedFinding]


def grouped(findings: Iterable[Finding]) -> list[FindingGroup]:
    """Group the findings: errors first, and otherwise in the order given."""
    alike: dict[tuple[str, Severity, str], list[tuple[Finding, str, list[str]]]] = {}
    gravest_first = sorted(findings, key=lambda each: list(Severity).index(each.severity))
    for finding in dict.fromkeys(gravest_first):
        subject, template = _without_subject(finding)
        sentences = _SENTENCE_END.split(template)
        key = finding.code, finding.severity, sentences[0]
        alike.setdefault(key, []).append((finding, subject, sentences))
    return [_group(each) for each in alike.values()]


def _without_subject(finding: Finding) -> tuple[str, str]:
    """Return what a finding is about, and its message with _SUBJECT in the place of that name."""
    message = finding.message.replace(_SUBJECT, r"\x00")
    subject = finding.instance or finding.mesh or ""
    for name in filter(None, (finding.instance, finding.mesh, finding.asset)):
        name = name.replace(_SUBJECT, r"\x00")
        found = re.search(rf"(?<![\w/.-]){re.escape(name)}(?![\w/-]|\.\w)", message)
        if found and (name != finding.asset or not subject):
            return subject or name, message[: found.start()] + _SUBJECT + message[found.end() :]
    if subject:
        return subject, f"{_SUBJECT}: {message}"
    head, colon, rest = message.partition(": ")
    return (head, f"{_SUBJECT}: {rest}") if colon else ("", message)


def _group(alike: list[tuple[Finding, str, list[str]]]) -> FindingGroup:
    columns = zip(*(sentences for _, _, sentences in alike), strict=False)
    shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    members = [
        GroupedFinding(
            finding, subject, " ".join(sentences[len(shared) :]).replace(_SUBJECT, subject)
        )
        for finding, subject, sentences in alike
    ]
    subjects, text = list(dict.fromkeys(each.subject for each in members)), " ".join(shared)
    is_plural_in_a_sentence = len(subjects) > 1 and not text.startswith(f"{_SUBJECT}:")
    text = text.replace(_SUBJECT, "each of " * is_plural_in_a_sentence + listing(subjects))
    first = members[0].finding
    return FindingGroup(first.code, first.severity, text, members)
