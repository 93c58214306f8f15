"""What the line tagger adds to a reading: styles, raised characters, signs and unread letters."""
