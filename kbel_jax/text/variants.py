"""Words that say the same in another spelling, and words that turn a meaning round or stand for no value."""

import functools
import re

from kbel_jax.text.keys import word_keys

# British beside American, German without umlauts, and the usual ways to write a foreign name.
_SPELLINGS = {"ph": "f", "ae": "e", "oe": "e", "ue": "u", "ou": "u", "ck": "k", "ks": "x", "c": "k", "z": "s", "y": "i"}
_SPELLINGS |= {"w": "v", "th": "t", "kh": "h", "j": "i"}
_SPELLED = re.compile("|".join(_SPELLINGS))
_ENDINGS = [(re.compile(r"our(?=$|[aei])"), "or"), (re.compile(r"re$"), "er"), (re.compile(r"ium$"), "um")]
_DOUBLED_OR_MUTE = re.compile(r"(.)(?=\1)|e$")

NEGATIONS = word_keys(
    """not non no without except excl excluding anti un ex former never nicht ohne kein sans sauf pas sin senza sem
    zonder без не""".split()  # noqa: SIM905
)
LEGAL_FORMS = """Inc Inc. Incorporated Ltd Ltd. Limited Co. Company Corp. Corporation LLC LLP LP plc Pty Pte GmbH AG KG
S.A. SARL SAS SpA Srl B.V. N.V. AB Oy ApS Ltda OOO""".split()  # noqa: SIM905
# What forms, spreadsheets and exports put where there is no name, with its words run together.
PLACEHOLDERS = frozenset(
    """na nan nat null nil none blank empty missing unknown unk undefined unspecified notavailable notapplicable
    notknown notspecified notstated notfound nodata noname tbd tba tbc other misc various total subtotal grandtotal
    ref value error xxx""".split()  # noqa: SIM905
)


@functools.lru_cache(1 << 16)
def skeleton(word: str) -> str:
    """The same for "sulphate" and "sulfate", or "tumour" and "tumor"; not for "sulfate" and "sulfite"."""
    for ending, plain in _ENDINGS:
        word = ending.sub(plain, word)
    return _DOUBLED_OR_MUTE.sub("", _SPELLED.sub(lambda match: _SPELLINGS[match[0]], word))
