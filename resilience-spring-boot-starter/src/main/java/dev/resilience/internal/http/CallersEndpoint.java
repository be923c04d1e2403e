package dev.resilience.internal.http;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.internal.fleet.RefusalSearch;
import dev.resilience.internal.refusals.RefusalQuery;
import dev.resilience.web.LoudestCallers;
import inet.ipaddr.IPAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.lang.Nullable;

/**
 * Lists the callers with the most requests and refusals, and searches the record of refusals. It shows users and
 * addresses, so it has its own endpoint id and can be left unexposed.
 */
@Endpoint(id = "resiliencecallers", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Only Spring's own @Nullable marks an optional parameter on Boot 3.5 and 4 alike.
public class CallersEndpoint {
    private static final int TOP_SIZE = 20;

    private final LoudestCallers loudest;
    private final RefusalSearch refusals;
    private final CallerActions actions;

    CallersEndpoint(LoudestCallers loudest, RefusalSearch refusals, Engine engine, HttpRuleEngine rules) {
        this.loudest = loudest;
        this.refusals = refusals;
        actions = new CallerActions(engine, rules);
    }

    @ReadOperation
    public Map<String, Object> top() {
        LoudestCallers.Top top = loudest.top(TOP_SIZE);
        Map<String, Object> reply = new LinkedHashMap<>();
        reply.put("byRequests", describe(top.byRequests()));
        reply.put("byRefusals", describe(top.byRefusals()));
        reply.put("instance", refusals.instance());
        reply.put(
                "callers",
                actions.of(Stream.concat(top.byRequests().stream(), top.byRefusals().stream())
                        .map(LoudestCallers.Count::caller)));
        return reply;
    }

    private static List<Map<String, Object>> describe(List<LoudestCallers.Count> counts) {
        return counts.stream()
                .map(each -> {
                    Map<String, Object> count = new LinkedHashMap<>();
                    count.put("caller", each.caller());
                    count.put("count", each.count());
                    return count;
                })
                .toList();
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, ?>> refusals(@Selector String part, @Nullable String q) {
        if (!part.equals("refusals")) {
            return error(
                    WebEndpointResponse.STATUS_NOT_FOUND, "There is no " + Text.quote(part) + ". Ask for refusals.");
        }
        RefusalQuery query;
        try {
            query = new RefusalQuery(q).map(CallersEndpoint::asRecorded);
        } catch (IllegalArgumentException e) {
            return error(WebEndpointResponse.STATUS_BAD_REQUEST, String.valueOf(e.getMessage()));
        }
        return new WebEndpointResponse<>(refusals.search(query, actions::of));
    }

    /** An operator may search for a whole address in any spelling, but a record has only the /64 of an IPv6 caller. */
    private static String asRecorded(String word) {
        String folded = Text.fold(word);
        String kind = folded.startsWith("ip:") ? "ip:" : "";
        IPAddress address = IpRanges.parse(folded.substring(kind.length()));
        return address == null || address.isMultiple() ? word : kind + IpRanges.clientKey(address);
    }

    private static WebEndpointResponse<Map<String, ?>> error(int status, String why) {
        return new WebEndpointResponse<>(Map.of("error", why), status);
    }
}
