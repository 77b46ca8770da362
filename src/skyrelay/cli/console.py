"""Where commands print. Text from users' files is never read as markup."""

from rich.console import Console

results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
notes = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
