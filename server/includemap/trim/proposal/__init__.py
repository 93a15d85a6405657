"""Works out from names alone which lines could go, and what that would save. Nothing here is proven."""
