package dev.resilience.internal.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.boot.env.RandomValuePropertySource;
import org.springframework.mock.env.MockEnvironment;

class InstanceNameTest {
    private static final String ID = "spring.application.instance-id";

    @Test
    void aRandomIdStaysTheSame() {
        var environment = new MockEnvironment().withProperty(ID, "shop:${random.value}");
        environment.getPropertySources().addLast(new RandomValuePropertySource());
        var instance = new InstanceName(environment);

        assertThat(instance.name()).matches("shop:\\w+").isEqualTo(instance.name());
    }

    @Test
    void aBlankIdGivesWayToTheHostAndThePortOnceThereIsOne() {
        var environment = new MockEnvironment().withProperty(ID, " ");
        var instance = new InstanceName(environment);
        assertThat(instance.name()).endsWith(" pid " + ProcessHandle.current().pid());

        environment.setProperty("local.server.port", "8080");
        assertThat(instance.name()).matches(".+:8080");
    }
}
