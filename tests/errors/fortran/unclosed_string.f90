! The message stands on the line where the text starts.
print *, 'hello ! error: this character constant has no closing quote
