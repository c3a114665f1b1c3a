"""A command's result, as JSON or as text."""

import argparse
import json
from collections.abc import Mapping, Sequence
from typing import Any

from hslview.formats import Finding
from hslview.viewer.terminal import list_findings


def show_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def report(
    args: argparse.Namespace, fields: Mapping[str, Any], findings: Sequence[Finding]
) -> bool:
    """Print the JSON report if it was asked for, else the findings. True if text should follow."""
    if args.json:
        show_json({**fields, "findings": [finding.to_json() for finding in findings]})
    else:
        list_findings(findings)
    return not args.json
