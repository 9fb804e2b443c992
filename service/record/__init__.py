"""What is stored and sent: messages, the merged record, edits and estimates."""
