"""Restates MACCROBAT and Chia in the starter's labels, a line at a time: relabel.py MACCROBAT.jsonl CHIA.jsonl.

A line whose findings have no sure counterpart is left out, since what is unmarked is learned as nothing.
"""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]

FINDINGS = {"Cancer", "Other_disease", "Condition", "Procedure"}
NO_GROWTH = r"(?<!hemat)(?<!haemat)(?<!glauc)(?<!granul)(?<!\bc)(?<!\bst)"
CANCER = re.compile(rf"cancer|tumou?r|{NO_GROWTH}omas?\b|leuka?emi|neoplas|malignan|metastas", re.IGNORECASE)
DISEASE = re.compile(
    r"disease|disorder|syndrome|failure|infection|itis\b|pathy\b|deficiency|insufficiency", re.IGNORECASE
)
TEST = re.compile(
    r"graph|gram\b|scop|biops|imaging|scan|x-ray|ultraso|echo|\b(ct|mri?|pet|ecg|eeg|tte|tee|egd)\b", re.IGNORECASE
)
MOLECULE = re.compile(
    r"\b(?!skin|brain|stain|vein|urine)\w+(in|ine|ase|ium|ose)\b|antigen|^[A-Z][A-Za-z]{0,3}-?\d+$|^(CRP|AFP|AST|ALT|BNP|PTH|CEA)$"
)
COURSE = re.compile(r"recurren|relaps|remission|refractory", re.IGNORECASE)
CUES = {
    ("Negation_cue", "Is_negated"): r"no (evidence|signs?|history) of|negative for|denied|without|no|not",
    (
        "Differential_consideration",
        "Has_consideration",
    ): r"suspected|suspicio\w+ (of|for)|suggestive of|possible|probable",
    ("Temporal_constraint", "Has_history"): r"(?<!family )history of|previous|prior(?! to)",
}
MODIFIES = {
    "Anatomic_location": "Is_located",
    "Qualifier_modifier": "Modified_by",
    "Remission_condition": "Modified_by",
    "Temporal_constraint": "Has_temMea",
}
SAME = {
    "Disease_disorder": "Other_disease",
    "Sign_symptom": "Condition",
    "Biological_structure": "Anatomic_location",
    "Therapeutic_procedure": "Procedure",
    "Procedure": "Procedure",
    "Severity": "Qualifier_modifier",
    "Date": "Temporal_constraint",
    "Duration": "Temporal_constraint",
    "Temporal": "Temporal_constraint",
}
# A line without these is taken to speak of no risk domain. One with them teaches nothing about domains.
DOMAIN_WORDS = re.compile(
    r"smok|alcohol|drug|substance|tobacco|work|school|student|live|family|wife|husband|partner|depress|anxi|mood|psych|"
    r"suicid|halluc|delusi|confus|mental|cogniti|orient|speech|behav|appear|agitat|irritab|schizo|bipolar",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Entity:
    type: str
    start: int
    end: int
    denied: bool = False


class Unsure(Exception):
    """A finding has no sure counterpart."""


def new_type(old: str, text: str, known: dict[str, str]) -> str | None:
    """Returns the starter's type for a mention. known holds the types of findings by their text."""
    if old in ("Disease_disorder", "Sign_symptom", "Coreference", "Condition") and CANCER.search(text):
        return "Cancer"
    if old in ("Condition", "History", "Family_history", "Coreference"):
        if text.lower() in known or old == "Condition" and DISEASE.search(text):
            return known.get(text.lower(), "Other_disease")
        raise Unsure
    if old in ("Diagnostic_procedure", "Measurement"):
        return "Procedure" if TEST.search(text) else "biomolecule" if MOLECULE.search(text) else None
    if old in ("Detailed_description", "Qualifier") and " " not in text:
        return "Remission_condition" if COURSE.search(text) else "Qualifier_modifier"
    return "Procedure" if text.lower() == "chemotherapy" else SAME.get(old)


def cues(line: str, entities: list[Entity]) -> Iterator[tuple[str, Entity, Entity]]:
    """Yields the relations from findings to cues, which MACCROBAT does not mark."""
    for (kind, relation), pattern in CUES.items():
        for match in re.finditer(rf"\b({pattern})\b", line, re.IGNORECASE):
            if any(e.start < match.end() and match.start() < e.end for e in entities):
                continue
            cue = Entity(kind, *match.span())
            after = sorted((e for e in entities if e.type in FINDINGS and e.start >= cue.end), key=lambda e: e.start)
            near = [e for e in after[:1] if e.start - cue.end < 30]
            for head in [e for e in after if e.denied] if relation == "Is_negated" else near:
                yield relation, head, cue


def describes(relation: str, tail: Entity) -> bool:
    """MACCROBAT's other relations order events in time, which says something only of a date."""
    return (
        relation == "MODIFY"
        or relation.startswith("Has_")
        or tail.type == "Temporal_constraint"
        and relation == "OVERLAP"
    )


def relabel(record: Record, start: int, line: str, known: dict[str, str]) -> Record:
    denied = {r["head"] for r in record["relations"] if r["type"] == "Has_negation"}
    entities = {}
    for old in record["entities"]:
        if start <= old["start"] and old["end"] <= start + len(line):
            text = record["text"][old["start"] : old["end"]]
            is_cue = any(re.fullmatch(pattern, text, re.IGNORECASE) for pattern in [*CUES.values(), "history"])
            if not is_cue and (kind := new_type(old["type"], text, known)):
                negative = old["id"] in denied or old.get("attributes", {}).get("POLARITY") == "NEG"
                entities[old["id"]] = Entity(kind, old["start"] - start, old["end"] - start, negative)
    relations = list(cues(line, list(entities.values())))
    for old in record["relations"]:
        ends = [entities.get(old["head"]), entities.get(old["tail"])]
        for head, tail in (ends, reversed(ends)):
            if head and tail and head.type in FINDINGS and tail.type in MODIFIES and describes(old["type"], tail):
                relations.append((MODIFIES[tail.type], head, tail))
                if head.type == "Cancer" and tail.type == "Anatomic_location" and tail.end + 1 == head.start:
                    head.start = tail.start
    standing = [e for e in entities.values() if e.type in FINDINGS | {"Anatomic_location", "biomolecule"}]
    ids = {e: f"T{n}" for n, e in enumerate(dict.fromkeys(standing + [tail for _, _, tail in relations]), 1)}
    return {
        "text": line,
        "entities": [{"id": name, "type": e.type, "start": e.start, "end": e.end} for e, name in ids.items()],
        "relations": [{"type": kind, "head": ids[head], "tail": ids[tail]} for kind, head, tail in relations],
    } | ({} if DOMAIN_WORDS.search(line) else {"aspects": []})


def read(path: Path) -> list[Record]:
    with path.open() as lines:
        return [json.loads(line) for line in lines]


def main() -> None:
    maccrobat, chia = (read(Path(path)) for path in sys.argv[1:])
    written = [record for path in sorted(Path(__file__).parent.glob("data/*.jsonl")) for record in read(path)]
    known = {
        record["text"][e["start"] : e["end"]].lower(): kind
        for record in maccrobat + written
        for e in record["entities"]
        if (kind := SAME.get(e["type"], e["type"])) in ("Cancer", "Other_disease", "Condition")
    }
    # Most of Chia's other lines are about consent, drugs and doses.
    for records, needed in ((maccrobat, set()), (chia, {"Cancer", "Other_disease"})):
        for record in records:
            for line in re.finditer(r"[^\r\n]*\S", record["text"]):
                try:
                    new = relabel(record, line.start(), line[0], known)
                except Unsure:
                    continue
                if not needed or needed & {e["type"] for e in new["entities"]}:
                    print(json.dumps(new))


if __name__ == "__main__":
    main()
