"""The optional transformer language model ("deep context"), for contexts longer than n-grams."""
