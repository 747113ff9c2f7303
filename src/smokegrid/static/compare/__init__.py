"""What becomes of a use between two releases. The entry point is ``judge.judge_use``."""
