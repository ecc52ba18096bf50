"""make_clients.py OPENAPI FOLDER: writes the operations of the Python and Java clients under FOLDER."""
import json
import keyword
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

WIDTH = 120
NOTICE = "Made by `make reference` from common/protocol/operations.c. Do not edit."
DAYS = {"date", "before", "effective", "valid_from", "valid_until", "from"}
NOT_FOR_CALLERS = {"tag", "retry_key"}

PYTHON_TYPES = {"string": "str", "integer": "int", "boolean": "bool", "object": "Mapping[str, int]",
                "day": "Day", "key": "Key"}
JAVA_TYPES = {"string": ["String"], "integer": ["long"], "boolean": ["boolean"], "object": ["Map<String, Long>"],
              "day": ["String", "LocalDate"], "key": ["String"]}


@dataclass(frozen=True)
class Field:
    name: str
    kind: str


@dataclass(frozen=True)
class Method:
    """One way to call an operation. `gives` is "reply", or "one" or "many" of the values that it issues."""
    op: str
    name: str
    summary: str
    required: list[Field]
    optional: list[Field]
    gives: str


def kind_of(name: str, properties: dict[str, Any]) -> str:
    if name in DAYS or (name == "to" and "from" in properties):
        return "day"

    return "key" if name == "key" else str(properties[name]["type"])


def schema_in(description: dict[str, Any], body: dict[str, Any]) -> Any:
    name = body["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
    return description["components"]["schemas"][name]


def operations(description: dict[str, Any]) -> dict[str, Any]:
    return {path.removeprefix("/v1/"): item["post"] for path, item in description["paths"].items()}


def methods(description: dict[str, Any]) -> Iterator[Method]:
    for op, post in operations(description).items():
        request = schema_in(description, post["requestBody"])
        fields = [Field(name, kind_of(name, request["properties"]))
                  for name in request["properties"] if name not in NOT_FOR_CALLERS]
        required = [field for field in fields if field.name in request["required"]]
        optional = [field for field in fields if field not in required]
        name = op.replace(".", "_")

        if "ids" not in schema_in(description, post["responses"]["200"])["properties"]:
            yield Method(op, name, post["summary"], required, optional, "reply")
            continue

        count = [field for field in optional if field.name == "count"]
        others = [field for field in optional if field not in count]
        yield Method(op, name, post["summary"] + ", one at a time" * len(count), required, others, "one")
        if count:
            yield Method(op, f"{name}_batch", post["summary"] + ", all or none", required + count, others, "many")


def traits(description: dict[str, Any]) -> dict[str, list[str]]:
    marks = {"REPEATABLE": "x-repeatable", "KEYED": "parameters", "SLOW": "x-slow"}
    return {trait: [f'"{op}"' for op, post in operations(description).items() if post.get(mark)]
            for trait, mark in marks.items()}


def wrapped(start: str, items: list[str], end: str, indent: Optional[int] = None) -> str:
    """Breaks only between items. Further lines begin under the first item, unless `indent` is given."""
    text = ", ".join(item.replace(" ", "\0") for item in items) + end.replace(" ", "\0")
    lines = textwrap.fill(text, WIDTH, initial_indent=start, subsequent_indent=" " * (indent or len(start)),
                          break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ") + "\n"


def python_name(field: Field) -> str:
    return field.name + "_" if keyword.iskeyword(field.name) else field.name


def python_method(method: Method, is_async: bool) -> str:
    value = "int" if method.op == "id" else "str"
    returns, result = {"reply": ("Reply", ""),
                       "one": (value, f'{value}(reply["ids"][0])'),
                       "many": (f"list[{value}]", f'[{value}(each) for each in reply["ids"]]')}[method.gives]

    parameters = ["self", *(f"{python_name(field)}: {PYTHON_TYPES[field.kind]}" for field in method.required)]
    if method.optional:
        parameters.append("*")
    parameters += [f"{python_name(field)}: Optional[{PYTHON_TYPES[field.kind]}] = None" for field in method.optional]

    fields = method.required + method.optional
    arguments = [f"{field.name}={field.name}" for field in fields if python_name(field) == field.name]
    arguments += [f'**{{"{field.name}": {python_name(field)}}}' for field in fields if python_name(field) != field.name]

    text = wrapped(f"    {'async ' * is_async}def {method.name}(", parameters, f") -> {returns}:")
    text += f'        """{method.summary}."""\n'
    text += wrapped(f"        {'reply =' if result else 'return'} {'await ' * is_async}self.call(",
                    [f'"{method.op}"', *arguments], ")")
    return text + (f"        return {result}\n" if result else "")


def python_operations(all_methods: list[Method], is_async: bool) -> str:
    head = f"""\
        # {NOTICE}
        import abc
        from collections.abc import Mapping
        from typing import Any, Optional

        from ._call import Day, Key, Reply


        class {'Async' * is_async}Operations(abc.ABC):
            @abc.abstractmethod
            {'async ' * is_async}def call(self, op: str, /, **fields: Any) -> Reply:
                ...
        """
    return "\n".join([textwrap.dedent(head), *(python_method(method, is_async) for method in all_methods)])


def python_traits(description: dict[str, Any]) -> str:
    return f"# {NOTICE}\n" + "".join(wrapped(f"{trait} = {{", ops, "}") for trait, ops in traits(description).items())


def java_name(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def java_file(imports: list[str], comment: str, declaration: str, members: list[str]) -> str:
    import_lines = "".join(f"import {name};\n" for name in imports)
    return (f"// {NOTICE}\npackage pkseed;\n\n{import_lines}\n/** {comment} */\n{declaration} {{\n"
            + "\n".join(members) + "}\n")


def java_methods(method: Method) -> Iterator[str]:
    is_id = method.op == "id"
    returns, result = {
        "reply": ("Reply", "{}"),
        "one": ("long", "Long.parseLong({})") if is_id else ("String", "{}"),
        "many": ("long[]", '{}.texts("ids").stream().mapToLong(Long::parseLong).toArray()') if is_id
        else ("List<String>", '{}.texts("ids")')}[method.gives]

    start = f"    public final {returns} {java_name(method.name)}("
    names = [java_name(field.name) for field in method.required]
    parameters = [f"{JAVA_TYPES[field.kind][0]} {java_name(field.name)}" for field in method.required]
    steps = [f'.with("{field.name}", {java_name(field.name)})' for field in method.required]
    fields = ("\n" + " " * 16 if len(steps) > 3 else "").join(steps)
    summary = f"    /** {method.summary}. */\n"

    def body(options: str) -> str:
        setting = f"        Options fields = {options}{fields};\n" if fields else ""
        call = f'{"takeOne" if method.gives == "one" else "call"}("{method.op}", {"fields" if fields else options})'
        return f"{setting}        return {result.format(call)};\n    }}\n"

    if not method.optional:
        yield summary + wrapped(start, parameters, ") {", 12) + body("new Options()")
        return

    yield (summary + wrapped(start, parameters, ") {", 12)
           + wrapped(f"        return {java_name(method.name)}(", [*names, "new Options()"], ");", 16) + "    }\n")

    option_names = [java_name(field.name) for field in method.optional]
    yield (wrapped("    /** Likewise, with any of: ", option_names, ". */", 8)
           + wrapped(start, [*parameters, "Options options"], ") {", 12) + body("options"))


def java_operations(all_methods: list[Method]) -> str:
    members = [
        "    Operations() {\n    }\n",
        "    /** Sends any operation of the protocol, and returns its whole reply. */\n"
        "    public abstract Reply call(String op, Options fields);\n",
        "    private String takeOne(String op, Options fields) {\n"
        '        if (fields.fields().get("count") != null) {\n'
        '            throw new IllegalArgumentException("this method returns one value, so it takes no count");\n'
        "        }\n\n"
        '        return call(op, fields).texts("ids").get(0);\n    }\n']
    members += [text for method in all_methods for text in java_methods(method)]
    return java_file(["java.util.List"], "Every operation that an application may use.",
                     "public abstract class Operations", members)


def java_options(all_methods: list[Method]) -> str:
    members = [
        "    private final Fields fields;\n",
        "    /** With nothing set. */\n    public Options() {\n        this(Fields.NONE);\n    }\n",
        "    private Options(Fields fields) {\n        this.fields = fields;\n    }\n",
        "    Fields fields() {\n        return fields;\n    }\n",
        "    /** Sets any field by its name in the protocol. Null takes it out. */\n"
        "    public Options with(String name, Object value) {\n"
        "        return new Options(fields.with(name, value));\n    }\n"]

    setters = {(field.name, kind) for method in all_methods for field in method.optional
               for kind in JAVA_TYPES[field.kind]}
    for name, kind in sorted(setters):
        members.append(f"    /** A copy that has {{@code {name}}}. */\n"
                       f"    public Options {java_name(name)}({kind} value) {{\n"
                       f'        return with("{name}", value);\n    }}\n')

    return java_file(["java.time.LocalDate", "java.util.Map"],
                     "A request's optional fields. It never changes: each method returns a copy.",
                     "public final class Options", members)


def java_traits(description: dict[str, Any]) -> str:
    sets = [wrapped(f"    static final Set<String> {trait} = Set.of(", ops, ");", 12)
            for trait, ops in traits(description).items()]
    return java_file(["java.util.Set"], "Which operations may be sent again, take a retry's key, or may be slow.",
                     "final class Traits", ["".join(sets), "    private Traits() {\n    }\n"])


def files(description: dict[str, Any]) -> dict[str, str]:
    all_methods = list(methods(description))
    python, java = "python/src/pkseed", "java/src/main/java/pkseed"
    return {f"{python}/_operations.py": python_operations(all_methods, False),
            f"{python}/_async_operations.py": python_operations(all_methods, True),
            f"{python}/_traits.py": python_traits(description),
            f"{java}/Operations.java": java_operations(all_methods),
            f"{java}/Options.java": java_options(all_methods),
            f"{java}/Traits.java": java_traits(description)}


if __name__ == "__main__":
    for relative, content in files(json.loads(Path(sys.argv[1]).read_text())).items():
        target = Path(sys.argv[2], relative)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(content)
