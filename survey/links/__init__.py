"""The links that open a survey, and the drafts that patients leave behind them."""
