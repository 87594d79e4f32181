"""Scripts that generate the bundled data. Run each as `python -m recipes.NAME`."""
