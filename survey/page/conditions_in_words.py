"""When a question applies. Without JavaScript nothing is hidden, so each question says it."""

from django.utils.translation import pgettext, pgettext_lazy

from survey.questions.items import Condition

COMPARISONS = {
    # Translators: this and each "your answer to…" or "you answered…" is one of "Only if…".
    "=": pgettext_lazy("patient", "your answer to “{question}” is “{answer}”"),
    "!=": pgettext_lazy("patient", "your answer to “{question}” is not “{answer}”"),
    ">": pgettext_lazy("patient", "your answer to “{question}” is above {answer}"),
    "<": pgettext_lazy("patient", "your answer to “{question}” is below {answer}"),
    ">=": pgettext_lazy("patient", "your answer to “{question}” is at least {answer}"),
    "<=": pgettext_lazy("patient", "your answer to “{question}” is at most {answer}"),
}


def only_if(clauses: list[str], any_of_them: bool) -> str:
    if not clauses:
        return ""
    # Translators: these stand between the conditions of "Only if…", with their spaces.
    joiner = pgettext("patient", ", or ") if any_of_them else pgettext("patient", ", and ")
    return pgettext("patient", "Only if {conditions}.").format(conditions=joiner.join(clauses))


def clause(condition: Condition, question: str, answer: str) -> str:
    if condition.operator != "exists":
        return COMPARISONS[condition.operator].format(question=question, answer=answer)
    if all(condition.answer.values()):
        return pgettext("patient", "you answered “{question}”").format(question=question)
    return pgettext("patient", "you did not answer “{question}”").format(question=question)
