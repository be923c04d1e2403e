package dev.resilience.demo.partners;

import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.stereotype.Component;

/** Lets the operator slow down or break a partner: {@code POST /actuator/partners/recommender {"failing":true}}. */
@Component
@Endpoint(id = "partners")
class PartnersEndpoint {
    private final Map<String, FakeService> partners;

    PartnersEndpoint(FakeGateway gateway, FakeRecommender recommender) {
        this.partners = Map.of("gateway", gateway, "recommender", recommender);
    }

    @ReadOperation
    public Map<String, FakeService.Switches> switches() {
        return partners.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> entry.getValue().switches()));
    }

    /**
     * A partner that is failing answers 500, and one that is rejecting answers 400, without looking at the request. A
     * gateway that is declining answers 402 to each new charge. A switch that is left out stays as it is.
     */
    @WriteOperation
    public WebEndpointResponse<Object> set(
            @Selector String name,
            @Nullable String delay,
            @Nullable Boolean failing,
            @Nullable Boolean rejecting,
            @Nullable Boolean declining) {
        FakeService partner = partners.get(name);
        if (partner == null) {
            return refuse("The partners are gateway and recommender.");
        }
        if (delay == null && failing == null && rejecting == null && declining == null) {
            return refuse("Give \"delay\", \"failing\", \"rejecting\" or \"declining\".");
        }
        if (Boolean.TRUE.equals(declining) && !(partner instanceof FakeGateway)) {
            return refuse("Only the gateway can decline.");
        }
        if (delay != null && !delay.matches("0|\\d{1,5}ms|\\d{1,2}s")) {
            return refuse("Give a delay below 100 s with its unit, such as 250ms or 3s.");
        }
        partner.set(new FakeService.Switches(
                delay == null ? partner.switches().delay() : DurationStyle.SIMPLE.parse(delay),
                failing == null ? partner.switches().failing() : failing,
                rejecting == null ? partner.switches().rejecting() : rejecting,
                declining == null ? partner.switches().declining() : declining));
        return new WebEndpointResponse<>(partner.switches());
    }

    private static WebEndpointResponse<Object> refuse(String why) {
        return new WebEndpointResponse<>(Map.of("error", why), WebEndpointResponse.STATUS_BAD_REQUEST);
    }
}
