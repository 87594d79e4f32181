"""The stages of a build, and their weights in the progress bar."""

from foreword.concurrency.progress import JobStage


class BuildStage(JobStage):
    READ = "Reading the text"
    TOKENIZE = "Cleaning the words"
    PARTITION = "Gathering phrases"
    COUNT = "Counting phrases"
    WRITE = "Writing the model"

    @property
    def has_own_progress_bar(self) -> bool:
        return False

    def get_overall_progress(self, fraction: float) -> float:
        stages = list(BuildStage)
        earlier_stages = stages[: stages.index(self)]
        start = sum(_TIME_FRACTIONS[stage] for stage in earlier_stages)
        return start + fraction * _TIME_FRACTIONS[self]


_TIME_FRACTIONS = {
    BuildStage.READ: 0.2,
    BuildStage.TOKENIZE: 0.25,
    BuildStage.PARTITION: 0.2,
    BuildStage.COUNT: 0.3,
    BuildStage.WRITE: 0.05,
}
"""Each stage's fraction of a build's duration, measured on 102M words."""
