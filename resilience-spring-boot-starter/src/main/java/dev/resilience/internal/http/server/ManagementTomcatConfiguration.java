package dev.resilience.internal.http.server;

import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** A management port has a server of its own, whose factory the application's post-processors do not see. */
@ManagementContextConfiguration(value = ManagementContextType.CHILD, proxyBeanMethods = false)
@ConditionalOnBean(name = "resilienceOriginValveInstaller")
public final class ManagementTomcatConfiguration {
    @Bean
    static TomcatConfiguration.Installer resilienceManagementOriginValveInstaller(Environment environment) {
        return TomcatConfiguration.resilienceOriginValveInstaller(environment);
    }
}
