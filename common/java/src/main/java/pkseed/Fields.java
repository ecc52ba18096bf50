package pkseed;

import com.google.gson.Gson;
import java.nio.charset.StandardCharsets;
import java.time.temporal.TemporalAccessor;
import java.util.LinkedHashMap;
import java.util.Map;

/** The fields of a request. It never changes, so threads may share one. */
final class Fields {
    static final Fields NONE = new Fields(Map.of());

    private static final Gson JSON = new Gson();

    private final Map<String, Object> values;

    private Fields(Map<String, Object> values) {
        this.values = values;
    }

    /** Null takes the field out. */
    Fields with(String name, Object value) {
        Map<String, Object> changed = new LinkedHashMap<>(values);
        if (value == null) {
            changed.remove(name);
        } else {
            changed.put(name, value instanceof TemporalAccessor ? value.toString() : value);
        }

        return new Fields(changed);
    }

    Object get(String name) {
        return values.get(name);
    }

    String toJson() {
        String json = JSON.toJson(values);

        // Half of a surrogate pair would be sent as '?', and two keys could then be one.
        if (!StandardCharsets.UTF_8.newEncoder().canEncode(json)) {
            throw new PkseedException.BadRequest("a field has half of a surrogate pair, which is not text");
        }

        return json;
    }
}
