"""What a reader of the scores should know about them."""

import logging

log = logging.getLogger(__name__)

WARNING = "Warning: "


class Notes(list[str]):
    def warn(self, text: str) -> None:
        """Keep a note that casts doubt on the scores, and log it too."""
        if WARNING + text not in self:
            log.warning(text)
            self.append(WARNING + text)

    def counted(self, text: str, number: int) -> None:
        """Keep a note with `number` in the place of its {}, unless that is 0."""
        if number:
            self.append(text.format(f"{number:,}"))


def match_notes(earlier: Notes, n_matched: int, n_dont_care: int, is_text: bool) -> Notes:
    """The `earlier` notes, and those on how one block's matching went."""
    notes = Notes(earlier)
    if n_dont_care:
        what = "a distractor" if is_text else "an untracked true animal"
        notes.append(f"Predictions that match {what} are neither right nor wrong.")
        if not is_text:
            notes[-1] += " If those are stale predictions, add --user_labels_only."
    if not n_matched:
        notes.append(
            "Nothing matched. Check the files, or loosen --match_threshold or --oks_stddev."
        )
    return notes
