"""The one pipeline: tokens → spots → candidates → signals → rank → decide."""
