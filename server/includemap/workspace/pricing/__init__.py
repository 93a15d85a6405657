"""Works out the `build` view, and keeps it true."""
