"""Groups of episodes side by side: with and without advice, by model, by any other tag, or by week."""
