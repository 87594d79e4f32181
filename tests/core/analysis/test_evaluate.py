from foreword.analysis.evaluation import evaluate_predictor


def test_evaluation_passes_the_full_context_to_the_predictor(default_predictor):
    """The name's second occurrence saves keystrokes only if the first is within the context."""
    filler = " 1" * 4000
    repeated_result, unrepeated_result = (
        evaluate_predictor(default_predictor, [f"{first_word}{filler} Quorvixen"])
        for first_word in ("Quorvixen", "Zyxwvutsr")
    )
    assert repeated_result.keystroke_savings > unrepeated_result.keystroke_savings
