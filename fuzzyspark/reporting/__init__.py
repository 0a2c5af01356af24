"""What estimates, tuning and explanations share."""
