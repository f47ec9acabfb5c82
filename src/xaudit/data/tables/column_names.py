"""What the name of a column suggests that it holds. Its cells must still bear that out."""

import re

_NUMBER_WORD = r"(id|ids|uid|uuid|guid|identifier|no|nr|num|nbr|number|code|key|name|#)"
_PERSON_WORD = r"(subject|subj|patient|participant|person|volunteer)"
_SHORT_FOR_PERSON = r"(sub|pat|pt|individual|member)"  # alone, "PT" is a stage or a clotting time
_RECORD_WORD = (
    r"(record|study|case|sample|specimen|encounter|admission|accession|scan|image|exam"
    r"|serial|chart|file|row|phone)"
)

# These are matched against all of a name's words, joined without spaces.
_PERSON = re.compile(
    rf"(unique|anon|hospital)?{_PERSON_WORD}{_NUMBER_WORD}?|{_SHORT_FOR_PERSON}{_NUMBER_WORD}"
    r"|(hospital)?mrn|medicalrecord(no|number)|(nhs|chi|hospital)(no|number)|ssn"
    r"|pid|rid|eid|naccid|usubjid|seqn|oasisid"
)
_PERSON_OR_RECORD = re.compile(r"id|(record|study|case)id")
_ROW_LABEL = re.compile(r"index|idx|level0|indexlevel\d|row(names?)?|obs|no|nr|sno|#|1")
_OTHER_IDENTIFIER = re.compile(
    rf"{_RECORD_WORD}{_NUMBER_WORD}+|accession|(image|loni)uid"
    r"|(first|last|full|family|given|sur)?name|initials|email|dob|dateofbirth|birthdate"
)
_CATEGORY = re.compile(
    r"(primary|main)?(diagnosis|dx|histology|mutation|occupation|drug|procedure)(code|name)?"
)

# These are matched against each word.
_IDENTIFIER_WORDS = {"id", "uid", "uuid", "guid", "identifier", "mrn"}
_CATEGORY_WORD = re.compile(
    r"(site|cent(er|re)|hospital|clinic|institution|facility|ward|scanner|device|vendor|region"
    r"|state|country|district|race|ethnicity|language|batch|type|category)(id|code|no)?"
    r"|naccadc|icd\d*|drg|snomed|cpt|atc|disposition"
)
_MEASUREMENT_WORD = re.compile(
    r"(nacc)?age|years?|yrs|months?|days?|(pt)?educ?(at|ation)?|score|total|count|mmse|moca|bmi"
    r"|height|weight|duration|stay|time"
)


def _words(name: str) -> list[str]:
    """Those of "PatientID" and of "patient_id" are the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+|#", spaced.casefold())


def _is_all(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch("".join(_words(name))) is not None


def _has_word(pattern: re.Pattern[str], name: str) -> bool:
    return any(pattern.fullmatch(word) for word in _words(name))


def is_unnamed(name: str) -> bool:
    """Whether the header's cell was empty, as pandas and R leave that of the row labels."""
    return re.fullmatch(r"(Unnamed: \d+(\.\d+)*)?", name) is not None


def names_row_label(name: str) -> bool:
    """Such as "index", "No." or R's "X"."""
    return name == "X" or _is_all(_ROW_LABEL, name)


def names_person(name: str) -> bool:
    """Such as "mrn", "PatientID" or "NACCID"."""
    return _is_all(_PERSON, name)


def may_begin_persons_id(letters: str) -> bool:
    """Such as those of "sub-01" or "MRN70"."""
    return names_person(letters) or names_person(f"{letters} id")


def may_name_person(name: str) -> bool:
    """Also such as "id" or "record_id", which in other tables number the rows."""
    return names_person(name) or _is_all(_PERSON_OR_RECORD, name)


def names_identifier(name: str) -> bool:
    """Of a person, or of anything that is one person's, such as a scan. Not of a site."""
    if may_name_person(name) or _is_all(_OTHER_IDENTIFIER, name):
        return True
    return not _IDENTIFIER_WORDS.isdisjoint(_words(name)) and not names_category(name)


def names_category(name: str) -> bool:
    """Such as "site", "hospital_id" or "race", whose numbers are codes."""
    if _is_all(_CATEGORY, name):
        return True
    return _has_word(_CATEGORY_WORD, name) and not names_measurement(name)


def names_measurement(name: str) -> bool:
    """Such as "age" or "MMSE", whose whole numbers are amounts."""
    return _has_word(_MEASUREMENT_WORD, name)
