// The ridge mask of the whole image, white on black, which the brush and the eraser paint.

export class Mask {
  constructor(picture) {
    this.canvas = new OffscreenCanvas(picture.width, picture.height);
    this.context = this.canvas.getContext("2d", { alpha: false, willReadFrequently: true });
    this.context.drawImage(picture, 0, 0);
  }

  paint(from, to, radius, isRidge) {
    Object.assign(this.context, { strokeStyle: isRidge ? "#fff" : "#000", lineWidth: 2 * radius, lineCap: "round" });
    this.context.beginPath();
    this.context.moveTo(from.x, from.y);
    this.context.lineTo(to.x + 0.01, to.y);
    this.context.stroke();
  }

  /** As a PNG, which is small enough to keep for undo. */
  snapshot() {
    return this.canvas.convertToBlob();
  }
}

export function asBase64(blob) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1]);
    reader.readAsDataURL(blob);
  });
}
