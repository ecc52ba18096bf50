package pkseed;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;

/** A reply's fields, or those of one of its rows. */
public final class Reply {
    private final JsonObject fields;

    Reply(JsonObject fields) {
        this.fields = fields;
    }

    /** False for a field that is absent or null. */
    public boolean has(String name) {
        return fields.has(name) && !fields.get(name).isJsonNull();
    }

    /** Null if it has none. */
    public String text(String name) {
        return has(name) ? fields.get(name).getAsString() : null;
    }

    /** False if it has none. */
    public boolean flag(String name) {
        return has(name) && fields.get(name).getAsBoolean();
    }

    /** A whole number, with all 64 of its bits. */
    public long number(String name) {
        return required(name).getAsLong();
    }

    /** A number that may have a fraction, such as a rate. */
    public double amount(String name) {
        return required(name).getAsDouble();
    }

    /** A field that has fields of its own. */
    public Reply part(String name) {
        return new Reply(required(name).getAsJsonObject());
    }

    /** A list of texts, such as {@code ids}. Empty if it has none. */
    public List<String> texts(String name) {
        List<String> texts = new ArrayList<>();
        for (JsonElement item : list(name)) {
            texts.add(item.getAsString());
        }

        return texts;
    }

    /** A list of parts, such as {@code rows}. */
    public List<Reply> parts(String name) {
        List<Reply> parts = new ArrayList<>();
        for (JsonElement item : required(name).getAsJsonArray()) {
            parts.add(new Reply(item.getAsJsonObject()));
        }

        return parts;
    }

    /** The JSON. */
    @Override
    public String toString() {
        return fields.toString();
    }

    private JsonArray list(String name) {
        return has(name) ? fields.getAsJsonArray(name) : new JsonArray();
    }

    private JsonElement required(String name) {
        if (!has(name)) {
            throw new NoSuchElementException("the reply has no '" + name + "'");
        }

        return fields.get(name);
    }
}
