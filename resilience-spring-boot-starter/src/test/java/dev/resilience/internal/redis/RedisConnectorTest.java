package dev.resilience.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.internal.support.ChangedSpring;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
class RedisConnectorTest {
    private static final String WARNING = "so a static list of master and replicas is not detected";

    /** The step of start-up that comes before the first connection. */
    static final class CheckSettings implements Runnable {
        @Override
        public void run() {
            var beans = new StaticListableBeanFactory(Map.of("redis", new LettuceConnectionFactory()));
            assertThat(RedisConnector.fromApplication(beans, Duration.ofSeconds(1)))
                    .isNotNull();
        }
    }

    @Test
    void aWarningSaysWhatIsNotDetectedIfSpringHidesItsConfiguration(CapturedOutput log) throws Exception {
        ChangedSpring.run(CheckSettings.class, Map.of());
        assertThat(log).doesNotContain(WARNING);

        ChangedSpring.run(CheckSettings.class, Map.of("LettuceConnectionFactory", "configuration"));
        assertThat(log).contains(WARNING);
    }
}
