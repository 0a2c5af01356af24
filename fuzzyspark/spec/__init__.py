"""What a user asks for: conditions, blocking keys and options, validated once."""
