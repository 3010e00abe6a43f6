"""The model stage: answers the questions of extraction with Claude or with embeddings, once each."""
