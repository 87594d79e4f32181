"""Word prediction: candidate generation, scoring, ranking and filtering."""
