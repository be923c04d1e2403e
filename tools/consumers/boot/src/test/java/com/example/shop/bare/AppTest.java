package com.example.shop.bare;

import dev.resilience.annotation.Degradable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.shop.AppContract;
import com.example.shop.Shop;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;

class AppTest extends AppContract {
    @Test
    void theStarterHasAModuleNameAndItsSources() throws Exception {
        String path = Degradable.class.getProtectionDomain().getCodeSource().getLocation().toURI().getPath();
        try (JarFile jar = new JarFile(path);
                JarFile sources = new JarFile(path.replaceFirst("\\.jar$", "-sources.jar"))) {
            assertThat(jar.getManifest().getMainAttributes().getValue("Automatic-Module-Name"))
                    .isEqualTo("dev.resilience.spring.boot");
            assertThat(sources.getEntry("dev/resilience/annotation/Degradable.java")).isNotNull();
        }
    }

    @Test
    void sharingWithNoRedisLibraryNamesTheDependency() {
        assertThatThrownBy(() -> SpringApplication.run(Shop.class, "--resilience.rate-limits.orders.shared=true"))
                .hasStackTraceContaining("spring-boot-starter-data-redis");
    }

    @Test
    void aMisspelledEntryStopsStartUp() {
        assertThatThrownBy(() -> SpringApplication.run(Shop.class, "--resilience.rate-limits.ordrs.rate=1/s"))
                .hasStackTraceContaining("Did you mean \"orders\"?");
    }
}
