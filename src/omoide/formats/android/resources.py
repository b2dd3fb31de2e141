"""The strings, arrays and plurals of an Android resource file."""

from dataclasses import dataclass
from pathlib import Path

from omoide.core.errors import InputError
from omoide.formats.android.text import is_reference
from omoide.formats.io.files import ExpansionBudget
from omoide.formats.xml.tree import Node, Tree


@dataclass(frozen=True, slots=True)
class Resource:
    node: Node
    name: str
    values: dict[str, Node]  # by quantity or position; a string's only one is under ""

    def key(self, item: str) -> str:
        return f"{self.name}[{item}]" if item else self.name

    @property
    def translatable(self) -> bool:
        return _translatable(self.node)

    def texts(self) -> dict[str, Node]:
        """The values that are there to be translated."""
        return {
            item: node
            for item, node in self.values.items()
            if self.translatable and _translatable(node) and not is_reference(node)
        }


def read_resources(path: Path) -> tuple[Tree, dict[tuple[str, str], Resource]]:
    """Parse a file, and return its tree and its text resources by kind and name."""
    tree = Tree(path, "resources")
    resources: dict[tuple[str, str], Resource] = {}
    budget = ExpansionBudget(path, "the names of its arrays")
    for node in tree.root.children("string", "string-array", "plurals"):
        product = node.get("product", "default")
        name = node.get("name") + ("" if product == "default" else f"@{product}")
        items = [node] if node.name == "string" else node.children("item")
        budget.spend(len(name) * len(items))
        values = {
            "" if item is node else item.get("quantity", str(place)): item
            for place, item in enumerate(items)
        }
        if (node.name, name) in resources or len(values) < len(items) or not name:
            fault = f"defines {name[:60]!r} twice" if name else "has a resource without a name"
            raise InputError(f"{path} {fault}, at line {tree.line(node)}; mend that line.")
        resources[node.name, name] = Resource(node, name, values)
    return tree, resources


def _translatable(node: Node) -> bool:
    return node.get("translatable").lower() != "false"
