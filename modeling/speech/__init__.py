"""The HMMs at work on a corpus: the tongue from sound, labels from prompts, and suggested verdicts."""
