import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Service;
import pkseed.Client;
import pkseed.Options;

/** A Spring bean. Set pkseed.urls to the daemons' URLs, with commas between, and pkseed.token if they need one. */
@Service
public class KeyService {
    private final Client client;

    public KeyService(@Value("${pkseed.urls}") String urls, @Value("${pkseed.token:}") String token) {
        client = Client.builder(urls.split(",")).token(token).build();
    }

    public long getId() {
        return client.id();
    }

    public String getSerialNum(String type) {
        return client.serial(type);
    }

    /** The parent is null or empty for the top level. */
    public String getCode(String type, String parentCode, String rule) {
        return client.code(type, new Options().parent(parentCode).rule(rule));
    }
}
