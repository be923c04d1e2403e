package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Resilience;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

class FrontDoorTest extends RunningShop {
    @Autowired
    Resilience resilience;

    @Test
    void theTrialTenantIsLimitedAndRetailIsNot() {
        var reseller = new Visitor(port);
        reseller.logIn("shopper100", "demo");
        Visitor retail = newShopper();

        assertThat(IntStream.range(0, 100).map(i -> reseller.get("/api/session").status()))
                .startsWith(200)
                .contains(429);
        assertThat(IntStream.range(0, 100).map(i -> retail.get("/api/session").status()))
                .containsOnly(200);
        assertThat(retail.getAsOperator("/actuator/resiliencecallers").body())
                .containsPattern("byRefusals.*tenant:trial.co");
    }

    @Test
    void guessingPasswordsIsStoppedByAddress() {
        var guesser = new Visitor(port);
        resilience.change("rate-limits.logins.rate", "3/h");
        try {
            assertThat(IntStream.range(0, 5)
                            .map(i -> guesser.logIn("shopper1", "guess").status()))
                    .containsOnly(401, 429)
                    .endsWith(429);
        } finally {
            resilience.reset("rate-limits.logins.rate");
        }
    }
}
