from inbox.background.chores import Chore, register
from inbox.phrases import phrase
from legacy_adapter.repairs.refused import decisions

register(
    Chore(
        "hospital.settle_refused",
        decisions.supersede_what_has_arrived,
        label=phrase("Settling refused requests"),
    )
)
