# One image for `vagus gateway` and `vagus worker`.
FROM python:3.11.14-slim-bookworm AS build
WORKDIR /src
COPY requirements.txt .
RUN python -m venv /opt/vagus && /opt/vagus/bin/pip install --no-cache-dir --no-deps -r requirements.txt
COPY . .
# This builds the web app too, with a Node that it fetches. Neither reaches the final image.
RUN /opt/vagus/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11.14-slim-bookworm
RUN useradd --create-home --uid 1000 vagus && install -d -o vagus -g vagus -m 700 /data
COPY --from=build /opt/vagus /opt/vagus
ENV PATH=/opt/vagus/bin:$PATH VAGUS_HOME=/data PYTHONUNBUFFERED=1
USER vagus
WORKDIR /home/vagus
EXPOSE 18731
CMD ["vagus", "gateway"]
