"""The steps as a pipeline runs them: sized by a profile, resumable from storage, and recorded."""
