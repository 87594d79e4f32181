"""The request and reply messages between `SpeechService` and `SpeechHost`."""

from typing import NamedTuple


class ListVoicesRequest(NamedTuple):
    locale: str


class SpeakRequest(NamedTuple):
    """Request to speak `text` after the utterances that are already queued."""

    text: str
    locale: str
    voice_name: str
    """Name of the voice. If `locale` has no such voice, its default voice is used."""
    rate: float
    """Speech rate, from -1 (slowest) to 1 (fastest)."""
    generation: int
    """Number of stop requests so far. Replies echo it, so that stale replies can be dropped."""


class StopSpeechRequest(NamedTuple):
    """Request to stop the current utterance and clear the queue."""


class VoiceListReply(NamedTuple):
    locale: str
    voice_names: list[str]
    """Voice names, the default first. The list is empty if the system has no voice."""


class WordBoundaryReply(NamedTuple):
    """Span of the word being spoken. `start` and `length` are in UTF-16 units of the utterance."""

    generation: int
    start: int
    length: int


class SpeechFinishedReply(NamedTuple):
    generation: int


class SpeechErrorReply(NamedTuple):
    message: str


type SpeechRequest = ListVoicesRequest | SpeakRequest | StopSpeechRequest
type SpeechReply = VoiceListReply | WordBoundaryReply | SpeechFinishedReply | SpeechErrorReply
