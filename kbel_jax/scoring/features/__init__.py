"""The evidence ranker's features. Each public function of these modules is one, and models know it by its name.

| Modules | Read | Give a value for each |
|---|---|---|
| `spelling`, `codes`, `words`, `meaning`, `forms`, `conflicts` | `NamePairs` | distinct pair of a phrase and a name |
| `name` | `Pool` | name of each candidate |
| `record`, `context`, `identifiers`, `labels` | `Pool` | candidate |
| `mention`, `kb` | `Batch` | mention |

Stored models read them, so add features freely and never change what an existing one means.
"""
