"""Mask keys, tokens and passwords. Files are masked as they are read, so no index, hit or pack ever holds one."""

import re

MASK = "‹masked›"

_VALUE = r"[^\s\"'`,;<>(){}\[\]\\*，。；‹]"
_NAMES = r"api[ _-]?key|access[_-]?key|secret(?:[_-]?key)?|private[_-]key|wandb[_-]key|token|密钥|令牌"
_PASSWORDS = r"password|passwd|passphrase|pwd|密码|口令"
_ASSIGN = r"[\"'*\\]{0,3}\s?(?:[:=：]|\bis\b|是|为)[\"'`*\\ ]{0,5}"

# (words of which one must be in the lower-cased text, a pattern whose first group is kept)
_PATTERNS = (
    (("sk-",), r"\b()sk-(?=[\w-]*\d)(?=[\w-]*[A-Za-z0-9]{12})[A-Za-z0-9_-]{16,}"),
    (("ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-"), r"\b()(?:gh[posu]_|github_pat_|glpat-)[\w-]{20,}"),
    (("hf_", "xox", "_live_"), r"\b()(?:hf_[A-Za-z0-9]{24,}|xox[abprs]-[\w-]{10,}|[sr]k_live_\w{16,})"),
    (("akia", "asia", "aiza"), r"\b()(?:A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,})"),
    (("eyj",), r"\b()eyJ[\w-]{10,2000}\.[\w-]{10,4000}\.[\w-]{10,}"),
    (("bearer ",), r"(?i)(bearer )(?=[\w.~+/-]{0,80}\d)[\w.~+/=-]{16,}"),
    (("://",), r"(://[^\s/:@]{0,100}:)[^\s/@]{3,200}(?=@)"),
    (
        ("sshpass", "--password", "wandb login"),
        rf"((?:sshpass -p|--password|wandb login) ?[\"']?)(?![$-]){_VALUE}{{4,}}",
    ),
    (
        ("key", "secret", "token", "密钥", "令牌"),
        rf"(?i)((?:{_NAMES})(?:{_ASSIGN}| (?=\w{{24}})))(?![$/~])"
        r"(?=[\w./+-]{0,80}\d)(?=[\w./+-]{0,80}[a-z])[A-Za-z0-9_./+=-]{12,}",
    ),
    (
        ("passw", "passphrase", "pwd", "密码", "口令"),
        rf"(?i)((?:{_PASSWORDS})(?:[\"'*\\]{{0,3}}\s?[:=：][\"'`*\\ ]{{0,5}}|(?:{_ASSIGN}| )(?=[!-~]{{0,40}}\d)))"
        rf"(?![$/~]|[^\x00-\x7f]){_VALUE}{{4,}}",
    ),
)
_KEY_BLOCK = r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)((?:[A-Za-z0-9+/=\s]|\\n){16,20000})"


def mask(text: str) -> str:
    """The same lines, with each secret replaced."""
    lowered = text.lower()
    for words, pattern in _PATTERNS:
        if any(word in lowered for word in words):
            text = re.sub(pattern, rf"\1{MASK}", text, flags=re.ASCII)
    if "private key-----" in lowered:
        text = re.sub(_KEY_BLOCK, lambda match: match[1] + MASK + "\n" * match[2].count("\n"), text)
    return text
