"""Whether a run folder is as it was written, and who says so."""

from collections.abc import Iterator
from pathlib import Path

from xaudit.errors import InputError
from xaudit.record import folder
from xaudit.record.outputs import Output

_SIGNATURE_BYTES = 64


def _is_signature(path: Path) -> bool:
    return path.stat().st_size == _SIGNATURE_BYTES and not path.read_bytes().isascii()


SIGNATURE = Output("a signature", _is_signature)


def problems(run: Path) -> Iterator[str]:
    """Each edited, missing or added file."""
    if not run.is_dir():
        raise InputError(f"There is no folder {run}.")
    try:
        manifest = folder.read_manifest(run)
    except InputError as error:
        if isinstance(error, folder.NewerFormat) or not (run / "results.json").exists():
            raise
        yield "manifest.json is missing, or has been edited."
        return
    present = folder.contents(run)
    for name in sorted(present.keys() - manifest.files.keys() - {"manifest.json"}):
        yield f"{name} has been added."
    for name, digest in manifest.files.items():
        if name not in present:
            yield f"{name} is missing."
        elif not folder.is_intact(present[name], digest):
            yield f"{name} has been edited."


def signature_beside(run: Path) -> Path:
    """Where a run's signature is kept by default: outside it, since nothing is added to a run."""
    return Path(f"{run.resolve()}.sig")


def sign(run: Path, key: Path, password: str | None = None) -> bytes:
    """A detached Ed25519 signature of the manifest, which holds every other file's hash."""
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    if problem := next(problems(run), None):
        raise InputError(f"{run} cannot be signed: {problem}")
    content = key.read_bytes()
    secret = password.encode() if password else None
    try:
        private = serialization.load_pem_private_key(content, secret)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{key} cannot be opened as a private key in PEM form; a password goes in XAUDIT_KEY_PASSWORD."
        ) from error
    if not isinstance(private, Ed25519PrivateKey):
        raise InputError(
            f"{key} is no Ed25519 key. `openssl genpkey -algorithm ed25519` makes one."
        )
    return private.sign((run / "manifest.json").read_bytes())


def is_signed(run: Path, signature: Path, key: Path) -> bool:
    """Whether `signature` is that of the public `key`'s holder, over this run's manifest."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        public = serialization.load_pem_public_key(key.read_bytes())
    except ValueError as error:
        raise InputError(f"{key} is no public key in PEM form.") from error
    if not isinstance(public, Ed25519PublicKey):
        raise InputError(f"{key} is no Ed25519 key.")
    try:
        public.verify(signature.read_bytes(), (run / "manifest.json").read_bytes())
    except (InvalidSignature, FileNotFoundError):
        return False
    return True
