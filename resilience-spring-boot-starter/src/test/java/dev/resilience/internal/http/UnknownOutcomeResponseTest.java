package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.spi.settings.Schema;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.TransactionSystemException;
import tools.jackson.databind.json.JsonMapper;

class UnknownOutcomeResponseTest {
    @Test
    void theReplySaysSoEvenIfALibraryWrappedTheException() {
        ProblemResponses.Problem problem = new ProblemResponses(new Schema<>(HttpSettings.class).bind("", Map.of()))
                .of(new TransactionSystemException("Could not commit", new OutcomeUnknownException(null)));

        assertThat(problem.status()).isEqualTo(504);
        assertThat(new JsonMapper().readTree(problem.json()).get("reason").asString())
                .isEqualTo("outcome-unknown");
    }
}
