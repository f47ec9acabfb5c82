"""How far explainers agree, and what they say of the errors."""

from xaudit.record.measures.measure import Measure

ERROR_ATTRIBUTION = Measure(
    "error_attribution",
    label="Push toward the wrong class",
    definition="The mean attribution toward the predicted class among misclassified cases.",
    section="agreement",
)

SPEARMAN = Measure(
    "spearman",
    label="Spearman correlation",
    definition="The rank correlation of two explainers' absolute attributions. Its test shuffles the "
    "features 999 times.",
    section="agreement",
    better="higher",
)

KENDALL = Measure(
    "kendall",
    label="Kendall correlation",
    definition="Kendall's tau-b of the same.",
    section="agreement",
    better="higher",
)

TOP_K_OVERLAP = Measure(
    "top_k_overlap",
    label="Top-k overlap",
    definition="The share of one explainer's k largest features that are among the other's (Krishna "
    "et al. 2022).",
    section="agreement",
    better="higher",
)

RANK_AGREEMENT = Measure(
    "rank_agreement",
    label="Rank agreement",
    definition="The share of the top k places that hold the same feature.",
    section="agreement",
    better="higher",
)

SIGN_AGREEMENT = Measure(
    "sign_agreement",
    label="Sign agreement",
    definition="The share of the top k features that both name, with the same sign.",
    section="agreement",
    better="higher",
)

SIGNED_RANK_AGREEMENT = Measure(
    "signed_rank_agreement",
    label="Signed rank agreement",
    definition="The share of the top k places that hold the same feature with the same sign.",
    section="agreement",
    better="higher",
)

CONSENSUS_RANK = Measure(
    "consensus_rank",
    label="Consensus rank",
    definition="A feature's mean rank over several models' tree importances, with the range.",
    section="agreement",
)
